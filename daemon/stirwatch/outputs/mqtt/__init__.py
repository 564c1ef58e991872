"""MQTT: records, retained states and Home Assistant discovery."""
