"""Users' CSV, Excel and Parquet files in, result tables out. The only reader of tables."""
