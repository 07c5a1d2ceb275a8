from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0004_imported_studies"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("split", ""), _negated=True),
                fields=["dataset", "split"],
                name="items_with_split",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("emotion", ""), _negated=True),
                fields=["dataset"],
                name="items_with_emotion",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("situation", ""), _negated=True),
                fields=["dataset"],
                name="items_with_situation",
            ),
        ),
    ]
