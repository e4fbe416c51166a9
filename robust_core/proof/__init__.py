"""What can be proved about a fit: above all, by branch and bound, that it is the global minimum."""

from robust_core.proof.certificate import Certificate
from robust_core.proof.search import Progress, certify, quick_to_certify, why_no_certificate

__all__ = ["Certificate", "Progress", "certify", "quick_to_certify", "why_no_certificate"]
