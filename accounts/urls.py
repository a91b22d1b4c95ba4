from django.conf import settings
from django.contrib.auth.views import LogoutView
from django.urls import path

from accounts import api as endpoints
from accounts.views import account, home, keys, people, projects, signing_in

site_pages = [
    path("", projects.start, name="home"),
    path("projects/", projects.projects, name="projects"),
    path("account/", account.account, name="account"),
    path("join/<str:token>", people.join, name="invitation"),
    path("sign-in/", signing_in.sign_in, name="sign-in"),
    path("sign-in/<int:user_id>/<str:token>", signing_in.follow_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
    path("password/", signing_in.forgot_password, name="forgot-password"),
    path("password/<int:user_id>/<str:token>", signing_in.new_password, name="new-password"),
]
if settings.OIDC_NAME:
    from accounts.views import single_sign_on

    site_pages += [  # allauth looks these up by name
        path("sign-in/<provider_id>/", single_sign_on.begin, name="openid_connect_login"),
        path("sign-in/<provider_id>/callback/", single_sign_on.finish, name="openid_connect_callback"),
    ]

pages = [
    path("", home.home, name="home"),
    path("people/", people.people, name="people"),
    path("people/<int:user_id>/role/", people.change_role, name="change-role"),
    path("people/<int:user_id>/remove/", people.remove, name="remove-member"),
    path("people/invitations/<int:pk>/withdraw/", people.withdraw, name="withdraw-invitation"),
    path("keys/", keys.keys, name="keys"),
    path("keys/<int:pk>/revoke/", keys.revoke, name="revoke-key"),
]
api = [
    path("project", endpoints.ThisProject.as_view()),
    path("members", endpoints.Members.as_view()),
    path("members/<int:user_id>", endpoints.OneMember.as_view()),
    path("invitations", endpoints.Invitations.as_view()),
    path("invitations/<int:pk>", endpoints.OneInvitation.as_view()),
    path("keys", endpoints.Keys.as_view()),
    path("keys/<int:pk>", endpoints.OneKey.as_view()),
]
websockets = [path("p/<slug:project>/live", home.HomeUpdates.as_asgi())]
