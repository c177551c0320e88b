"""The language of behaviour models, its library of components, and `.bench` netlists."""
