"""What Streamlit's AppTest runs: given app.py itself, it would render nothing."""

from app import main

main()
