"""Any table, as people and spreadsheets save it."""
