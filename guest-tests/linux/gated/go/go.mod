module example.invalid/gated

go 1.18
