"""A run whose launchpad names another folder or recipe than its partition stands for."""

import dagster as dg

from assets.failures import fault_of

STORED_AS = "jcas/stored_as"
"""The tag by which such a run names the partition that has its result."""


def ran_as_variant(context: dg.AssetExecutionContext, partitions: dg.DynamicPartitionsDefinition, key: str) -> bool:
    """If ``key`` is another partition, run the same job there. The calling step must then yield nothing.

    Dagster files a run's materialisations under the partition that it was launched with, so that run makes none.
    """
    if key == context.partition_key:
        return False
    context.instance.add_dynamic_partitions(str(partitions.name), [key])
    context.log.warning(f"These settings are not those of {context.partition_key}. See the partition {key} instead.")
    context.instance.add_run_tags(context.run.run_id, {STORED_AS: key})
    result = context.job_def.execute_in_process(
        context.run.run_config,
        context.instance,
        partition_key=key,
        tags={"jcas/variant_of": context.partition_key},
        raise_on_error=False,
    )
    if not result.success:
        cause = fault_of(context.instance, result.run_id).message
        raise dg.Failure(f"{key}: {cause}", {"run": dg.MetadataValue.dagster_run(result.run_id)})
    return True
