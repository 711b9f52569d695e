"""People at a table, over real connections."""

import contextlib
import json
import subprocess
import sys

import httpx

PLAIN = httpx.create_ssl_context(verify=False)  # Nothing here is HTTPS, and loading certificates is slow.


class Person(httpx.Client):
    """Keeps all that it is sent."""

    def __init__(self, url, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        super().__init__(base_url=f"{url}api", headers=headers, timeout=120, trust_env=False, verify=PLAIN)
        self.token = token
        self.heard = []
        self.here = ""

    def request(self, *words, **options):
        response = super().request(*words, **options)
        self.heard.append(f"{response.headers} {response.text}")
        return response

    def become(self, welcome):
        """Keep the token in a reply, if it has one, and go to its game."""
        welcome = welcome.raise_for_status().json()
        self.heard.pop()  # This reply is the one time for a token.
        self.token = welcome["token"] or self.token
        self.headers["Authorization"] = f"Bearer {self.token}"
        self.here = f"games/{welcome['game']}"
        return self

    def start(self, **terms):
        self.here = f"games/{self.post('games', json={'target': 61} | terms).raise_for_status().json()['id']}"
        return self.look()

    def invite(self, seat=1, **options):
        """The address and the secret of a new link."""
        made = self.post(f"{self.here}/seats/{seat}/link", params=options).raise_for_status()
        self.heard.pop()
        return made.json()["url"].split("#/join?seat=")

    def accept(self, link, name):
        return self.become(self.post("link/use", json={"link": link, "name": name}))

    def look(self):
        return self.get(self.here).raise_for_status().json()

    def events(self):
        with self.stream("GET", f"{self.here}/events") as response:
            self.heard.append(str(response.raise_for_status().headers))
            for line in response.iter_lines():
                self.heard.append(line)
                if line.startswith("data:"):
                    yield json.loads(line[5:])

    def act(self, game):
        path, details = {
            "discard": ("move", {"cards": game["hand"][: game["cards_to_throw"]]}),
            "lay": ("move", {"cards": game["legal"][:1]}),
            "claim": ("claim", {"points": 4}),
            "deal": ("next", {}),
        }[game["asked"]]
        return self.post(f"{self.here}/{path}", json={"step": game["step"]} | details)

    def play_out(self):
        done = 0
        for game in self.events():
            if game["asked"] == "end":
                return game
            if game["asked"] and game["step"] >= done:
                done = self.act(game).raise_for_status().json()["step"]
                if game["asked"] == "discard":  # Ask for what is still secret.
                    self.get(f"{self.here}/record"), self.post(f"{self.here}/review")
                    self.get(f"{self.here}/last-deal"), self.get("history"), self.get("me")


def visitor(stack, url, name):
    person = stack.enter_context(Person(url))
    return person.become(person.post("players", json={"name": name}))


def seated(stack, host, friends=(1,), **terms):
    """Whoever starts a game and each friend, by seat."""
    people = {0: host}
    host.start(friends=friends, **terms)
    for seat in friends:
        address, link = host.invite(seat)
        people[seat] = stack.enter_context(Person(address)).accept(link, f"Guest {seat}")
        people[seat].link = link
    return people


def play_until(people, done):
    while not done(people[0].look()):
        for person in people.values():
            if (game := person.look())["asked"] and not done(game):
                person.act(game).raise_for_status()


@contextlib.contextmanager
def running(*words, **options):
    """A `crib` command on a free port, and the address that it prints first."""
    command = [sys.executable, "-m", "crib_app", *map(str, words), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()
