"""The pages. Each function reads a bounded amount, for the template that has its name."""
