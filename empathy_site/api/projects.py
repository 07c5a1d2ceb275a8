"""Projects, their teams and their audit logs."""

from typing import Any, Literal

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest
from django_filters import CharFilter, ChoiceFilter, IsoDateTimeFilter
from pydantic import Field
from rest_framework.serializers import CharField, SerializerMethodField

from annotation import projects
from annotation.access import OWNERS, WRITERS, Role, role_in, scope_of, signed_in
from annotation.corpus.filters import Settings
from annotation.errors import InputError, listed
from annotation.links import absolute
from annotation.models import Event, Invitation, Membership, Project
from annotation.names import Name
from empathy_site.api.inputs import Id
from empathy_site.api.operations import operation
from empathy_site.api.resources import Filters, Resource, Shown, by_id

RoleName = Literal["owner", "researcher", "annotator", "read-only"]


class ProjectSerializer(Shown):
    project_path = ""

    role = SerializerMethodField(help_text="What this token can do in it.")

    class Meta:
        model = Project
        fields = ["id", "name", "role", "created"]

    def get_role(self, project: Project) -> str:
        return role_in(self.context["request"], project)


class InProject(Settings):
    project: Id | None = Field(None, description="By default your only project, or your “My project”.")

    def find_project(self, request: HttpRequest) -> Project:
        if self.project is None:
            own = list(ProjectSerializer.seen_by(request))
            usual = [one for one in own if (one.name, one.own_role) == (projects.DEFAULT_PROJECT, Role.OWNER)]
            if not usual and len(own) != 1:
                known = listed(f"{one.pk}: {one.name}" for one in own)
                raise InputError(f"project: give a project's id. This token reaches {known}.")
            self.project = (usual or own)[0].pk
        return ProjectSerializer.find(request, self.project)  # type: ignore[no-any-return]


class NewProject(Settings):
    name: Name


class Projects(Resource):
    """The projects that the token reaches."""

    serializer_class = ProjectSerializer

    class filterset_class(Filters):
        name = CharFilter()

    @operation(ProjectSerializer, 201)
    def create(self, body: NewProject) -> Project:
        """Start a project, with you as its owner."""
        if (scope := scope_of(self.request)).project or scope.role not in WRITERS:
            raise PermissionDenied("This needs a token for all your projects, as researcher or owner.")
        return projects.create_project(body.name, signed_in(self.request))


class MemberSerializer(Shown):
    username = CharField(source="user.username")

    class Meta:
        model = Membership
        fields = ["id", "project", "username", "role"]

    @classmethod
    def rows(cls) -> QuerySet[Any]:
        return Membership.objects.select_related("user")


class RoleChange(Settings):
    role: RoleName


class Members(Resource):
    """Who belongs to a project."""

    serializer_class = MemberSerializer

    class filterset_class(Filters):
        project = by_id("project")
        role = ChoiceFilter(choices=Role.choices)

    @operation(None, roles=OWNERS)
    def partial_update(self, member: Membership, body: RoleChange) -> None:
        """Change a member's role. A project always keeps an owner."""
        projects.set_role(member.project, member.user.username, body.role, self.actor)

    @operation(None, roles=OWNERS)
    def destroy(self, member: Membership) -> None:
        """Remove a member, and revoke the links to their work."""
        projects.set_role(member.project, member.user.username, None, self.actor)


class InvitationSerializer(Shown):
    roles = OWNERS

    link = SerializerMethodField()

    class Meta:
        model = Invitation
        fields = ["id", "project", "role", "link", "expires"]

    @classmethod
    def rows(cls) -> QuerySet[Any]:
        return projects.open_invitations()

    def get_link(self, invitation: Invitation) -> str:
        return absolute(invitation.get_absolute_url())


class NewInvitation(Settings):
    project: Id
    role: RoleName = "researcher"


class Invitations(Resource):
    """Links that each let one person join a project. They are for its owners."""

    serializer_class = InvitationSerializer

    class filterset_class(Filters):
        project = by_id("project")

    @operation(InvitationSerializer, 201)
    def create(self, body: NewInvitation) -> Invitation:
        """Make a link that works once, within a week."""
        return projects.invite(
            ProjectSerializer.find(self.request, body.project, OWNERS), body.role, self.actor
        )

    @operation(None)
    def destroy(self, invitation: Invitation) -> None:
        """Revoke an invitation."""
        invitation.delete()


class EventSerializer(Shown):
    class Meta:
        model = Event
        fields = ["id", "project", "study", "rater", "actor", "action", "detail", "created"]


class Events(Resource):
    """The audit log."""

    serializer_class = EventSerializer

    class filterset_class(Filters):
        project = by_id("project")
        study = by_id("study")
        action = CharFilter()
        since = IsoDateTimeFilter("created", "gte")
