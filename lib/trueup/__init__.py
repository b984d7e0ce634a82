"""Raw impression logs in, checked and debiased Delta training sets out."""
