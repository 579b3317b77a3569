package service

import "context"

func (s *Service) wireCheckout(context.Context) error { return nil }
