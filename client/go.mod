module github.com/pawl/pawl/client

go 1.21
