package main

type faultCommands struct{}
