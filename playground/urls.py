from django.urls import path

from playground.api import Answer
from playground.views import answers, page

pages = [path("playground/", page.playground, name="page")]
api = [path("playground/answer", Answer.as_view())]
websockets = [path("p/<slug:project>/playground/answers", answers.Answers.as_asgi())]
