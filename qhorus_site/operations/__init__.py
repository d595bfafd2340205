"""What an operator needs to run a site: probes, metrics and backups."""
