"""Every table of the store. Changing a released table's columns needs a new format version and a migration."""

from jcas_pipelines.tables import autoencoder, fusion, reproduction, studies

TABLES = {table.name: table for module in (fusion, autoencoder, studies, reproduction) for table in module.TABLES}
