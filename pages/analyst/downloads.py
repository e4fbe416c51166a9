"""The files that an analyst takes away. Each is made only when its button is pressed."""

import streamlit as st

from pages.analyst.review import Review
from pages.common.layout import literal
from pages.common.state import workspace
from robust_core.diagnosis import Diagnosis
from robust_core.exports.downloads import offer_downloads
from robust_core.exports.summary import still_flagged
from robust_core.wording import counted

_WIDTH = 280


def download_menu(diagnosis: Diagnosis, review: Review) -> None:
    with (
        st.popover("Download", icon=":material/download:", key="downloads"),
        st.container(width=_WIDTH, gap="xsmall"),
    ):
        st.markdown(still_flagged(diagnosis))
        exclude_flagged_button(diagnosis, review, "exclude_before_download")
        offers = workspace().memo(
            "downloads", diagnosis, lambda: offer_downloads(diagnosis), "Checking"
        )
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


def exclude_flagged_button(diagnosis: Diagnosis, review: Review, key: str) -> None:
    # Streamlit keeps a callback after its visitor has left, so that must not hold the table.
    if decisions := diagnosis.exclude_flagged():
        st.button(
            f"Exclude {counted(len(decisions), 'flagged row')}",
            help="Take them out of the table that you download. The fit already ignores them.",
            key=key,
            on_click=review.propose,
            args=(decisions,),
        )
