"""What messages oblige, and the gate that every one of them passes."""
