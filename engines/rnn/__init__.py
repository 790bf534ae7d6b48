"""What a recurrent forecaster responds to, and what it uses (after Shen et al., PacificVis 2020)."""
