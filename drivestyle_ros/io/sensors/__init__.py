"""What a vehicle's sensors report, as tracks in the road frame. No message type is known here."""
