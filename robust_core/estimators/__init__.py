"""The scikit-learn estimators: thin wrappers that check input and name the results."""
