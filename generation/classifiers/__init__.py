"""Neural text classifiers: for emotion, and for EPITOME's levels of empathy."""
