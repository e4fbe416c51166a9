"""The files that an analyst takes away. Each is made only when its button is pressed."""

import streamlit as st

from pages.analyst.review import Review
from pages.common.layout import literal
from pages.common.state import latest
from robust_core.audit.result import Audit
from robust_core.exports.downloads import offer_downloads
from robust_core.exports.summary import still_flagged
from robust_core.wording import counted

_WIDTH = 280


def download_menu(audit: Audit, review: Review) -> None:
    with (
        st.popover("Download", icon=":material/download:", key="downloads"),
        st.container(width=_WIDTH, gap="xsmall"),
    ):
        st.markdown(still_flagged(audit))
        exclude_flagged_button(audit, review, "exclude_before_download")
        with st.spinner("Checking…"):
            offers = latest("downloads", audit, lambda: offer_downloads(audit))
        for offer in offers:
            st.download_button(
                offer.label,
                offer.make,
                offer.file_name,
                key=offer.label,
                on_click="ignore",
                disabled=bool(offer.refusal),
                width="stretch",
            )
            if offer.refusal:
                st.caption(literal(offer.refusal))
        st.caption("Only your decisions change the table. The change log lists them.")


def exclude_flagged_button(audit: Audit, review: Review, key: str) -> None:
    # Streamlit keeps a callback after its visitor has left, so that must not hold the table.
    if decisions := audit.exclude_flagged():
        st.button(
            f"Exclude {counted(len(decisions), 'flagged row')}",
            help="Take them out of the table that you download. They already have no say here.",
            key=key,
            on_click=review.propose,
            args=(decisions,),
        )
