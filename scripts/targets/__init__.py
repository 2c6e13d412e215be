"""The tables that scripts/measure-targets prints. Each module but `bench` and `chart` has a list TABLES."""
