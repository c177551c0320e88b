"""How long units last: distributions fitted to failures and survivors, and what follows."""
