"""Each view draws the model and forwards gestures to it. None knows another."""
