"""Every table's columns, declared once. The code that computes a table and the store both take them from here.

A new table or column needs nothing else: older results read a new column as empty. Renaming, retyping or removing a
released column needs a new format version and a migration.
"""

from jcas_pipelines.tables import answers, autoencoder, checks, fusion, ofdm, reproduction, studies

TABLES = {
    table.name: table
    for module in (fusion, checks, answers, autoencoder, ofdm, studies, reproduction)
    for table in module.TABLES
}
