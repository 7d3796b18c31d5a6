"""Classifying a large scene with a tree, against a rasterio block loop around scikit-learn's."""



