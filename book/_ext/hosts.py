"""What can be done with a repository's address, host by host.

Binder's addresses follow the repo providers of BinderHub.
"""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

# Where a host shows a file. For any other host we cannot know, and link to nothing.
FILES = {
    "github.com": "blob",
    "gitlab.com": "-/blob",
    "codeberg.org": "src/branch",
    "bitbucket.org": "src",
}
# An archive is named by its DOI, and has no branches.
ARCHIVES = {
    "zenodo": r"(10\.\d+/zenodo\.\d+)",
    "figshare": r"(10\.\d+/m9\.figshare\.[\d.v]+)",
    "dataverse": r"(10\.7910/DVN/\w+)",
    "hydroshare": r"10\.4211/hs\.([0-9a-f]{32})",
}
ARCHIVE_SITES = (
    "zenodo.org",
    "figshare.com",
    "hydroshare.org",
    "dataverse.harvard.edu",
)
PRIVATE_NAMES = (".local", ".localhost", ".internal", ".lan", ".home.arpa")
SSH_SHORTHAND = re.compile(r"^([\w-]+@[\w.-]+):")
# These go into HTML, Markdown and a shell command, where they must stay text.
HOST, PATH, BRANCH = r"[a-z\d.:-]+", r"(/[\w.~%+-]+)+", r"\w[\w.+-]*(/[\w.+-]+)*"


@dataclass(frozen=True)
class Repository:
    """Each is empty where the host does not offer it."""

    page: str = ""
    binder: str = ""  # what follows /v2/
    colab: str = ""  # what follows /github/
    files: str = ""  # what precedes a file's path
    pip: str = ""
    has_folders: bool = True


def is_public(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_global
    except ValueError:
        return "." in host and not host.endswith(PRIVATE_NAMES)


def archive(doi: str) -> Repository:
    page = f"https://doi.org/{doi}"
    for provider, pattern in ARCHIVES.items():
        if found := re.fullmatch(pattern, doi):
            return Repository(page, f"{provider}/{found[1]}")
    return Repository(page)


def well_known(host: str, name: str, branch: str) -> Repository:
    page, parts = f"https://{host}/{name}", name.split("/")
    if len(parts) < 2 or (len(parts) > 2 and host != "gitlab.com"):
        raise ValueError(f"REPO_URL should be like https://{host}/OWNER/NAME")
    if host == "gist.github.com":
        return Repository(page, f"gist/{name}/HEAD", has_folders=False)
    files, ref = f"{page}/{FILES[host]}/{quote(branch)}", quote(branch, safe="")
    if host == "github.com":
        # GitHub's archive needs no git on the reader's machine.
        zipped = f"{page}/archive/{quote(branch)}.zip"
        return Repository(page, f"gh/{name}/{quote(branch)}", name, files, zipped)
    if host == "bitbucket.org" and "/" in branch:
        files = ""  # its address does not say where the branch ends and the path begins
    provider, place = ("gl", name) if host == "gitlab.com" else ("git", f"{page}.git")
    binder = f"{provider}/{quote(place, safe='')}/{ref}"
    return Repository(page, binder, files=files, pip=f"git+{page}.git@{branch}")


def repository(address: str, branch: str) -> Repository:
    """Raises a ValueError that never quotes the address, which may hold a password."""
    try:
        url = urlsplit(SSH_SHORTHAND.sub(r"ssh://\1/", address.strip()))
        host, _ = (url.hostname or "").removeprefix("www."), url.port
    except ValueError:
        raise ValueError("REPO_URL's host or port is malformed") from None
    path = url.path.rstrip("/")
    if url.scheme not in ("https", "http", "git", "ssh"):
        raise ValueError(
            "REPO_URL should be a git address, like https://HOST/OWNER/NAME"
        )
    is_plain = re.fullmatch(HOST, host) and re.fullmatch(PATH, path)
    if not is_plain or url.query or url.fragment or "/-/" in path:
        raise ValueError("REPO_URL should be like https://HOST/OWNER/NAME, and no more")
    if not re.fullmatch(BRANCH, branch):
        raise ValueError("REPO_BRANCH may have only letters, digits and . _ + - /")
    if host == "doi.org":
        return archive(path[1:])
    if host.endswith(ARCHIVE_SITES):
        raise ValueError("REPO_URL should give an archive as https://doi.org/ITS-DOI")
    if host in (*FILES, "gist.github.com"):
        return well_known(host, path[1:].removesuffix(".git"), branch)
    if url.scheme == "ssh":
        raise ValueError("REPO_URL needs an SSH key: give its https:// address")
    clone = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{path}"
    binder = f"git/{quote(clone, safe='')}/{quote(branch, safe='')}"
    return Repository(
        page="" if url.scheme == "git" else clone.removesuffix(".git"),
        binder=binder if is_public(host) else "",
        pip=f"git+{clone}@{branch}",
    )
