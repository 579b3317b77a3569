package main

type amendCommands struct{}
