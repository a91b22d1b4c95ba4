from django.db import migrations

# Written into the query itself, this subquery would keep PostgreSQL from sharing a search among its cores.
FUNCTION = """
    CREATE FUNCTION datasets_cell_matches(cells json, pattern text, keys text[]) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN EXISTS (SELECT FROM json_each_text(cells) WHERE coalesce(key = ANY(keys), true) AND value ILIKE pattern)
"""


class Migration(migrations.Migration):
    dependencies = [("datasets", "0001_initial")]

    operations = [migrations.RunSQL(FUNCTION, "DROP FUNCTION datasets_cell_matches")]
