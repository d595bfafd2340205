"""What lets an auditor trust the ledger: checkpoints, verification and export; and erasing text without harm to it."""
