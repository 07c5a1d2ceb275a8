"""The SQL behind a rater's requests. Both databases run it.

It is the one path written without the ORM, which costs about three times the CPU here. Every statement finds
its rows through an index, so the cost depends neither on the study's size nor on how much is done. The
tests check the query plans.
"""

IDENTIFY = """
SELECT r.id, r.tasks, r.platform_id, r.exclusion, r.step, r.outcome,
    s.id, s.state, s.settings, s.guideline_version, d.kind
FROM annotation_rater r
JOIN annotation_study s ON s.id = r.study_id
JOIN annotation_dataset d ON d.id = s.dataset_id
WHERE r.token = %s AND s.state != 'importing'
"""

_TASKS = """
SELECT a.id, a.number, a.revision, a.seat, a.draft, i.context, a.shown, u.detail,
    j.answer, j.assisted, o.state, a.probe, a.skip
FROM annotation_assignment a
LEFT JOIN annotation_unit u ON u.id = a.unit_id
LEFT JOIN annotation_item i ON i.id = u.item_id
LEFT JOIN annotation_round o ON o.id = u.round_id
LEFT JOIN annotation_judgment j ON j.assignment_id = a.id AND j.revision = a.revision
"""
OPEN_TASKS = _TASKS + "WHERE a.rater_id = %s AND a.revision = 0 ORDER BY a.number LIMIT 2"
ALL_TASKS = _TASKS + "WHERE a.rater_id = %s ORDER BY a.number"
TASK_BY_ID = _TASKS + "WHERE a.rater_id = %s AND a.id = %s"
TASK_BY_NUMBER = _TASKS + "WHERE a.rater_id = %s AND a.number = %s"

TEXTS = "SELECT id, text FROM annotation_response WHERE id IN ({})"

# It comes first in a save, and its row lock puts one rater's saves in order.
TOUCH_RATER = """
UPDATE annotation_rater SET changes = changes + 1, last_seen = %s, lease_until = %s
WHERE id = %s AND exclusion = '' AND step IN ('', 'survey')
"""
TOUCH_RATER_IN_PAUSE = TOUCH_RATER.replace(", lease_until = %s", "")  # leases stand still
ADD_JUDGMENT = """
INSERT INTO annotation_judgment (assignment_id, revision, answer, seconds, created, guidelines, assisted)
VALUES (%s, %s, %s, %s, %s, %s, %s)
"""
SET_REVISION = "UPDATE annotation_assignment SET revision = %s, draft = '' WHERE id = %s"
# A draft that arrives after its answer was saved matches no row.
SET_DRAFT = "UPDATE annotation_assignment SET draft = %s WHERE rater_id = %s AND id = %s AND revision = %s"
