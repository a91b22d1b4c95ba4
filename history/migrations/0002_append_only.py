from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("history", "0001_initial")]

    operations = [
        migrations.RunSQL(
            """
            CREATE FUNCTION history_refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                RAISE EXCEPTION 'The audit log is append-only.' USING ERRCODE = 'integrity_constraint_violation';
            END $$;
            CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON history_auditentry
                FOR EACH ROW EXECUTE FUNCTION history_refuse_change();
            """,
            "DROP FUNCTION history_refuse_change CASCADE",
        )
    ]
