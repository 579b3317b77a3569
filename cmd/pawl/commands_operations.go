package main

type operationCommands struct{}
