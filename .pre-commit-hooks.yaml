- id: git-slop-commit-msg
  name: git slop adds the ticket's trailer
  entry: hooks/commit-msg
  language: script
  stages: [commit-msg]
  always_run: true
- id: git-slop-pre-push
  name: git slop records commits and publishes the tracker
  entry: hooks/pre-push
  language: script
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true
- id: git-slop-post-merge
  name: git slop closes tickets whose work has landed
  entry: hooks/post-merge
  language: script
  stages: [post-merge]
  always_run: true
  pass_filenames: false
  verbose: true
