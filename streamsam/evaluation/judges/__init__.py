"""What listens: encoders, classifiers, verifiers and the recogniser."""
