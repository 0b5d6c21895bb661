"""The accuracy of the default classifier and the segmenter on public data, beside their peers.

Run ``python -m bench.accuracy DATA_FOLDER`` from the root of the checkout.
"""
