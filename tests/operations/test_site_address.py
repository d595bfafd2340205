def test_create_agent_points_its_configuration_at_the_running_site(deployment):
    served = deployment.serve()
    assert f"{served.url}/mcp" in deployment.manage("create_agent", "planner").stderr
