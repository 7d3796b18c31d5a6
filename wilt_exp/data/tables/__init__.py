"""Reading and writing tables: CSV and its relatives, Excel, Parquet and ARFF."""
