"""Files that leave or enter Xylem: tables, ROXAS, Tucson, reports and pictures."""
