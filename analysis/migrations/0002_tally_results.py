from django.db import migrations

FUNCTION = """
    CREATE FUNCTION analysis_tally_results() RETURNS trigger LANGUAGE plpgsql AS $$
    DECLARE sign int := TG_ARGV[0];
    BEGIN
        INSERT INTO analysis_tally (eval_id, version_id, at, verdict, route, results, priced, cost, scores)
        SELECT eval_id, version_id, date_bin('15 minutes', at, '2000-01-01 00:00+00'), verdict, route,
            sign * count(*), sign * count(cost),
            sign * coalesce(sum(round(cost::numeric, 12)), 0), sign * coalesce(sum(round(score::numeric, 12)), 0)
        FROM changed GROUP BY 1, 2, 3, 4, 5;
        RETURN NULL;
    END $$
"""
TRIGGER = """
    CREATE TRIGGER tally_{0}_{1} AFTER {0} ON monitoring_result REFERENCING {1} TABLE AS changed
        FOR EACH STATEMENT EXECUTE FUNCTION analysis_tally_results('{2}')
"""
CHANGES = [("insert", "new", 1), ("update", "new", 1), ("update", "old", -1), ("delete", "old", -1)]


class Migration(migrations.Migration):
    dependencies = [("analysis", "0001_initial"), ("monitoring", "0001_initial")]

    operations = [
        migrations.RunSQL(
            [FUNCTION, *(TRIGGER.format(*change) for change in CHANGES)], "DROP FUNCTION analysis_tally_results CASCADE"
        )
    ]
