package main

func (b *bench) ranking() {}
