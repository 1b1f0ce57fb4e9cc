"""What has happened: events, digests and release notes."""
