"""Runs real Home Assistant with only its MQTT integration. Needs Home Assistant's own Python.

Usage: driver.py CONFIG_DIR BROKER_PORT HTTP_PORT. Each JSON line on stdin is one request, and gets
one JSON line on stdout.
"""

import asyncio
import json
import logging
import sys

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.components.network import util as network_util
from homeassistant.helpers import device_registry, entity_registry
from homeassistant.setup import async_setup_component

LOOPBACK = "127.0.0.1"
NOTIFICATIONS = []


def stay_on_loopback(event, arguments):
    if event == "socket.bind" and arguments[1] == ("", 0):
        return  # paho leaves the local end of its outgoing connection to the kernel
    if event in ("socket.connect", "socket.bind", "socket.sendto"):
        host = arguments[1][0]
    elif event == "socket.getaddrinfo":
        host = arguments[0]
    else:
        return
    if host not in (LOOPBACK, "::1"):
        raise PermissionError(f"the test allows loopback only, not {event} to {host!r}")


async def start(config_dir, broker_port, http_port):
    # The usual bootstrap would also start zeroconf, SSDP, DHCP discovery and update checks.
    hass = core.HomeAssistant(config_dir)
    hass.config.skip_pip = True
    loader.async_setup(hass)
    config = {"http": {"server_host": [LOOPBACK], "server_port": http_port}}
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await bootstrap.async_load_base_functionality(hass)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    for domain in ("homeassistant", "http", "mqtt"):
        assert await async_setup_component(hass, domain, config), domain
    await hass.async_start()
    if not hass.config_entries.async_entries("mqtt"):
        entry = config_entries.ConfigEntry(
            domain="mqtt",
            title="broker",
            data={"broker": LOOPBACK, "port": broker_port, "protocol": "5"},
            options={},
            source="user",
            version=2,
            minor_version=1,
            unique_id=None,
            discovery_keys={},
            subentries_data=None,
        )
        await hass.config_entries.async_add(entry)
    return hass


def describe(hass, entry):
    state = hass.states.get(entry.entity_id)
    return {
        "state": state and state.state,
        "attributes": dict(state.attributes) if state else {},
        "device": device_registry.async_get(hass).async_get(entry.device_id).name,
    }


async def notified(call):
    """In the phone's place: it fetches the picture that the notification names."""
    entity = call.data["data"]["image"].removeprefix("/api/image_proxy/")
    jpeg = await call.hass.data["image"].get_entity(entity).async_image()
    NOTIFICATIONS.append({"message": call.data["message"], "jpeg": jpeg.hex()})


async def answer(hass, request):
    if "service" in request:
        domain, service = request["service"].split(".")
        await hass.services.async_call(domain, service, request["data"], blocking=True)
        return None
    if "automation" in request:
        hass.services.async_register("notify", "mobile_app_phone", notified)
        return await async_setup_component(hass, "automation", request)
    if "notifications" in request:
        return NOTIFICATIONS
    if "image" in request:
        return (await hass.data["image"].get_entity(request["image"]).async_image()).hex()
    entries = entity_registry.async_get(hass).entities.values()
    return {entry.entity_id: describe(hass, entry) for entry in entries if entry.device_id}


async def main():
    hass = await start(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
    while line := await asyncio.to_thread(sys.stdin.readline):
        print(json.dumps(await answer(hass, json.loads(line)), default=str), flush=True)
    await hass.async_stop()


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    sys.addaudithook(stay_on_loopback)
    # Home Assistant would find its own address by routing towards public and multicast ones.
    network_util.async_get_source_ip = lambda target: LOOPBACK
    asyncio.run(main())
