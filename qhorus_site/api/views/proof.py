from django.urls import URLPattern

calls: list[URLPattern] = []
