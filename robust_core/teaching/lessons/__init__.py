"""The five lessons. Each module holds one's words and computes every step of its control."""

from robust_core.teaching.lessons import breakdown, envelope, local_minima, masking, one_point

LESSONS = {
    "one_point": one_point.LESSON,
    "envelope": envelope.LESSON,
    "local_minima": local_minima.LESSON,
    "masking": masking.LESSON,
    "breakdown": breakdown.LESSON,
}
