"""An episode as counted fields and receipts, and what the auditor of a cell is told beforehand."""
