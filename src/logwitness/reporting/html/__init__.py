"""The report as one HTML file with no scripts and no outside references, and its charts as SVG and PNG."""
