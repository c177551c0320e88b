"""The plant's rules, the compiled loop, the SimPy field and exact solutions."""
