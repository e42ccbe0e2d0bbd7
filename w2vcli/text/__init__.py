"""Words as text: normalisation, subwords and tokenisers."""
